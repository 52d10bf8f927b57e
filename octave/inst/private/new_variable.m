function variable = new_variable(kind, x, labels)
% The values of one variable of a formula. X has a row for each of the data's, NaN where it is
% missing. KIND is:
%   'number'    LABELS, if there are any, name the columns of X
%   'logical'   X is 0 or 1
%   'factor'    X is a position in LABELS
%   'lifetime'  X has the columns lower, upper and entry, from Surv()
if nargin < 3
  labels = {};
end
variable = struct('kind', kind, 'x', x, 'labels', {labels(:)});
end
