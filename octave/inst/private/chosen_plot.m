function [draw, given, first] = chosen_plot(plots, given)
% Picks from a table of names and functions by the first of GKL_PLOT's arguments after the fit, or
% by 'type'. Returns the other arguments, and the place of their first among the user's.
[type, first] = deal(plots{1}, 2);
is_text = ~isempty(given) && ischar(given{1}) && isrow(given{1});
if is_text && strcmpi(given{1}, 'type') && numel(given) > 1
  [type, given, first] = deal(given{2}, given(3:end), 4);
elseif is_text && any(strcmpi(given{1}, plots(:, 1))) || mod(numel(given), 2) == 1 ...
    && ~(is_text && any(strcmpi(given{1}, {'which', 'level', 'by', 'per_sd', 'exponentiate'})))
  [type, given, first] = deal(given{1}, given(2:end), 3);
end
if ~ischar(type) || ~isrow(type) || ~any(strcmpi(type, plots(:, 1)))
  refuse('domain', 'The `type` of plot must be one of: %s.', listed(plots(:, 1)));
end
draw = recall(plots, lower(type));
end
