function fit = gkl_fit_shards(shards, read, varargin)
% GKL_FIT_SHARDS  Fit data that is too large for memory, one shard at a time.
%   FIT = GKL_FIT_SHARDS(SHARDS, READ, FAMILY, PRIOR, ...) gives what GKL_FIT would on all the rows.
%   SHARDS is a cell or a vector. READ(SHARD) returns a struct with the fields x and y, and perhaps
%   weights, frequency, se and offset. It is called once per shard in every pass, and must give the
%   same rows.
%
%   The options 'link', 'df', 'quantile', 'aux', 'prior_spread', 'control' and 'names' are those of
%   GKL_FIT. 'method' is 'auto' (here the same as 'kl') or 'laplace'. The covariance is full, and
%   FIT holds no data.
%
%   Example:
%     x = [ones(100, 1) sin(1:100)'];
%     y = x(:, 2) > cos(7 * (1:100))';
%     read = @(rows) struct('x', x(rows, :), 'y', y(rows));
%     fit = gkl_fit_shards({1:50, 51:100}, read, 'binomial', prior_normal(0, 10));
%     disp([fit.mean fit.sd])
%
%   See also GKL_FIT.
if nargin < 2
  refuse('argument', '`shards` and `read` are required.');
end
if isnumeric(shards) || isstruct(shards)
  shards = num2cell(shards);
end
if ~iscell(shards) || isempty(shards)
  refuse('type', '`shards` must be a cell or a vector, with at least one item.');
end
if ~isa(read, 'function_handle')
  refuse('type', '`read` must be a function of one shard.');
end
fit = gkl_core('fit_shards', @(request) {tally_shards(shards, read, request)}, varargin{:});
end

function tally = tally_shards(shards, read, request)
tally = [];
for k = 1:numel(shards)
  try
    tally = add_shard(read(shards{k}), request, tally);
  catch problem
    label = sprintf('%d', k);
    if ischar(shards{k})
      label = sprintf('%d (%s)', k, shards{k});
    end
    identifier = problem.identifier;
    if ~strncmp(identifier, 'gausskl:', 8)
      identifier = 'gausskl:callback';
    end
    error(identifier, 'In shard %s: %s', label, problem.message);
  end
end
end

function tally = add_shard(rows, request, tally)
if ~isstruct(rows) || ~isscalar(rows)
  refuse('callback', '`read` must return one struct with the fields x and y.');
end
pairs = [fieldnames(rows) struct2cell(rows)]';
tally = gkl_core('add_shard', request, tally, pairs{:});
end
