function fit = gkl_fit_shards(shards, read, varargin)
% GKL_FIT_SHARDS  Fit data that is too large for memory, one shard at a time.
%   FIT = GKL_FIT_SHARDS(SHARDS, READ, FAMILY, PRIOR, ...) gives what GKL_FIT would on all the rows.
%   SHARDS is a cell or a vector. READ(SHARD) returns a struct with the fields x and y, and perhaps
%   weights, frequency, se and offset. It is called once per shard in every pass, and must give the
%   same rows.
%
%   The options 'link', 'df', 'quantile', 'aux', 'prior_spread', 'control' and 'names' are those of
%   GKL_FIT. 'method' is 'auto' (here the same as 'kl') or 'laplace'. The covariance is full, and
%   FIT holds no data. Rows with NaN are dropped, and FIT.dropped lists them, counting on through
%   the shards.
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
% A map is a handle, so each pass can leave its findings there.
found = containers.Map({'dropped'}, {zeros(0, 1)});
given = with_family(varargin, 1);
fit = gkl_core('fit_shards', @(request) {tally_shards(shards, read, request, found)}, given{:});
fit.dropped = found('dropped');
end

function tally = tally_shards(shards, read, request, found)
[tally, dropped, before] = deal([], zeros(0, 1), 0);
for k = 1:numel(shards)
  try
    [tally, lost, count] = add_shard(read(shards{k}), request, tally);
  catch problem
    label = sprintf('%d', k);
    if ischar(shards{k})
      label = sprintf('%d (%s)', k, shards{k});
    end
    [topic, message] = cause_of(problem);
    if isempty(topic)
      topic = 'callback';
    end
    refuse(topic, 'In shard %s: %s', label, message);
  end
  dropped = [dropped; before + lost];
  before = before + count;
end
if isempty(tally) && ~isempty(dropped)
  refuse('shape', 'Every row has a missing value, in the columns, the response or an option.');
end
found('dropped') = dropped;
end

function [tally, dropped, count] = add_shard(rows, request, tally)
if ~isstruct(rows) || ~isscalar(rows) || ~all(isfield(rows, {'x', 'y'}))
  refuse('callback', '`read` must return one struct with the fields x and y.');
end
count = size(rows.x, 1);
given = [{rows.x, rows.y}, as_pairs(rmfield(rows, {'x', 'y'}))];
[given, dropped] = complete_rows(given, false, true);
if count == 0 || numel(dropped) < count
  tally = call_on_rows('add_shard', [{request, tally, 'x', given{1}, 'y'}, given(2:end)], ...
                       dropped, {});
end
end
