function result = gkl_compare(varargin)
% GKL_COMPARE  Compare fits of the same responses, by evidence and by leave-one-out.
%   GKL_COMPARE(FIT1, FIT2, ...) prints a row for each fit. C = GKL_COMPARE(...) returns them:
%     log_evidence        The log probability of the responses under the model and its priors.
%     bayes_factor        Against the fit with most evidence.
%     probability         Of each model, if all were equally likely beforehand.
%     elpd, p_loo         As in GKL_LOO.
%     elpd_diff, se_diff  The difference from the best elpd, and its standard error.
%   The fits may also come as one cell. End with 'names', {...} to label them.
%
%   Fits with different rows, responses, weights, methods or covariance forms are refused, and so
%   is a fit with a flat prior. Structured covariances are compared by evidence alone.
%
%   Example:
%     x = (1:12)';
%     y = [0 1 0 2 1 3 2 5 4 8 7 12]';
%     linear = gkl_glm(x, y, 'poisson');
%     curved = gkl_glm([x, x .^ 2], y, 'poisson');
%     gkl_compare(linear, curved)
%
%   See also GKL_LOO, GKL_GLM.
count = find([cellfun('isclass', varargin, 'char'), true], 1) - 1;
fits = varargin(1:count);
options = varargin(count + 1:end);
if count == 1 && iscell(fits{1})
  fits = fits{1};
elseif count > 1
  names = cell(1, count);
  for k = 1:count
    names{k} = inputname(k);
  end
  options = with_default(options, 'names', names);
end
responses = fits;
for k = 1:numel(fits)
  if isscalar(fits{k}) && isfield(fits{k}, 'data') && isfield(fits{k}.data, 'x') ...
      && isscalar(fits{k}.data)
    responses{k}.data.x = [];
  end
end
if gkl_core('comparable', responses, options{:})
  options = [options, {'loos', cellfun(@gkl_loo, fits, 'UniformOutput', false)}];
end
parts = gkl_core('compare', responses, options{:});
comparison = parts.table;
comparison.names = parts.names;
comparison.notes = parts.notes;
comparison.kind = 'comparison';
if nargout > 0
  result = comparison;
else
  gkl_summary(comparison);
end
end
