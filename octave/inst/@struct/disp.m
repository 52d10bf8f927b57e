function varargout = disp(value)
% DISP  Shows a result of gausskl in a screen, and any other struct as Octave does.
%   Results are plain structs, which would otherwise print all their data and draws. To see those,
%   use builtin('disp', FIT).
kinds = {'fit', 'gp', 'check', 'sensitivity', 'loo', 'comparison', 'inversion', 'recovery'};
text = '';
if isscalar(value) && isfield(value, 'kind') && ischar(value.kind) && isrow(value.kind) ...
    && any(strcmp(value.kind, kinds))
  % A struct that only looks like a result, or a damaged one, has no summary.
  text = evalc('gkl_summary(value)', '');
end
if isempty(text)
  [varargout{1:nargout}] = builtin('disp', value);
  return
end
names = regexprep([strjoin(fieldnames(value)', ', ') ' '], '(.{1,76}) ', '    $1\n');
text = [names newline() text];
if nargout > 0
  varargout = {text};
else
  fprintf('%s', text);
end
end
