function recovery = gkl_recovery(varargin)
% GKL_RECOVERY  Hold the data that a classifier implies against real data.
%   RECOVERY = GKL_RECOVERY(INVERSION, X, CLASS) compares a result of GKL_INVERT with the rows of X,
%   a matrix or a struct of columns, which should sample the whole population.
%   CLASS labels each row: a cell of the classes' names,
%   their numbers from 1 (or from 0), or true for the second of two. NaN and '' are left out.
%
%   Features are standardised by X, so units change nothing. Each field has an entry for each class
%   and feature. A factor has one for each level, with shares in place of means:
%     class, feature, n    The names, and the number of rows.
%     data_mean, data_sd   The data's Gaussian.
%     mean, sd             The recovered one.
%     kl                   KL(data, recovered), in nats.
%     alpha, beta          The signed parts of mean - data_mean that are due to the assumed prior
%                          and to the classifier. The data imply a classifier of their own, with a
%                          Gaussian for each class; alpha is its error under the same prior.
%     fp, fn               ERROR_RATES of the classifier's bump against the data's; NaN unless both
%                          exist. The option 'threshold' is as there; 0.5 by default.
%
%   Without an output, it prints the table.
%
%   Example:
%     x = randn(2000, 1);
%     labels = rand(2000, 1) < exp(-2 * (x - 1).^2);
%     classifier = @(x) exp(-2 * (x - 1.2).^2);  % off by 0.2
%     gkl_recovery(gkl_invert(classifier, -3, 3, prior_flat()), x, labels)
%
%   See also GKL_INVERT, GKL_PLOT, ERROR_RATES.
if nargin > 1 && isstruct(varargin{1}) && (isstruct(varargin{2}) || isobject(varargin{2}))
  varargin{2} = as_codes(varargin{1:2});
end
result = gkl_core('recovery', varargin{:});
result.class = cellstr(result.class);
result.feature = cellstr(result.feature);
if nargout > 0
  recovery = result;
else
  summary_recovery(result);
end
end

function x = as_codes(inversion, data)
% A struct of columns as the core's matrix, in which a factor holds the numbers of its levels.
if ~strcmp(method_for('summary', inversion), 'summary_inversion')
  refuse('type', '`inversion` must be a result of gkl_invert.');
end
columns = read_columns(data, cellstr(inversion.features), 'x');
x = zeros(size(columns{1, 2}.x, 1), size(columns, 1));
for j = 1:size(columns, 1)
  [name, column] = columns{j, :};
  rows = level_rows(inversion, j);
  if ~isempty(rows)
    column = with_levels(column, inversion.levels(rows), name, 'The inversion has no other.');
  elseif strcmp(column.kind, 'factor')
    refuse('type', 'In `x`, `%s` must be numbers.', name);
  end
  if ~isequal(size(column.x), [size(x, 1), 1])
    refuse('shape', 'In `x`, `%s` must be one column, as long as the others.', name);
  end
  x(:, j) = column.x;
end
end
