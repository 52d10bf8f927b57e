function [X, names, y, dropped] = gkl_design(formula, data, varargin)
% GKL_DESIGN  The design matrix of a formula, as R's model.matrix makes it.
%   [X, NAMES, Y, DROPPED] = GKL_DESIGN(FORMULA, DATA) gives the population-level columns, with the
%   intercept's first, and their names. Y is the response, or [] if FORMULA has none; for a factor
%   it counts the levels from 1. DROPPED lists the rows that were left out for a missing value. Use
%   it to see what a formula means, or to make X for GKL_FIT.
%
%   FORMULA and DATA, and the options 'levels', 'subset' and 'sparse', are those of GKL_GLM. Group
%   terms, smooths and offsets add no column.
%
%   Example:
%     data = struct('dose', [1 2 4 8]', 'sex', {{'f'; 'm'; 'f'; 'm'}});
%     [X, names] = gkl_design('~ log2(dose) * sex', data)
%
%   See also GKL_GLM, GKL_FIT.
if nargin < 2
  refuse('argument', '`formula` and `data` are required.');
end
options = read_options(varargin, 'levels subset sparse', 3);
[is_sparse, options] = take_option(options, 'sparse', false);
texts = struct('formula', {formula});
if isfield(options, 'subset') && ischar(options.subset)
  [texts.subset, options] = take_option(options, 'subset', []);
end
rows = formula_rows(texts, data, options);
design = formula_design(rows.model, rows.frame, rows.frame, rows.count);
X = [ones(rows.count, design.has_intercept), design.x];
if is_sparse
  X = sparse(X);
else
  X = full(X);
end
names = [repmat({'(Intercept)'}, 1, design.has_intercept), design.names];
y = [];
if ~isempty(rows.model.response)
  response = recall(rows.frame, rows.model.response.label);
  y = response.x;
end
dropped = rows.dropped;
end
