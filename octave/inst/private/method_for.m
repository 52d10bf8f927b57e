function name = method_for(action, fit)
% The name of the private function <action>_<kind> that serves a fit of this kind.
if ~isstruct(fit) || ~isscalar(fit) || ~isfield(fit, 'kind') || ~isrow(fit.kind) ...
    || ~isvarname(fit.kind)
  refuse('type', '`fit` must be a result of gausskl, such as a fit from gkl_glm.');
end
name = [action '_' fit.kind];
if exist([fileparts(mfilename('fullpath')) filesep name '.m'], 'file') ~= 2
  refuse('unsupported', 'This does not apply to a result of kind "%s".', fit.kind);
end
% The core checks a fit whenever it reads one. Other results are read here, field by field.
if ~any(strcmp(fit.kind, {'fit', 'gp'}))
  gkl_core('intact', structfun(@as_matrix, fit, 'UniformOutput', false), 'of', fit.kind);
end
end

function field = as_matrix(field)
if isinteger(field)
  refuse('type', '`result` is damaged: it holds numbers of class %s.', class(field));
elseif ndims(field) > 2
  field = field(:, :);
end
end
