function set_limits(x, y, headroom)
% Fits the current axes round the finite numbers in X and Y, with HEADROOM above as a share of the
% range, and lifts them above any shading.
y = ends_of(y);
set(gca, 'xlim', ends_of(x), 'ylim', y + [-0.03, 0.03 + headroom] * diff(y), 'layer', 'top');
end

function ends = ends_of(values)
values = values(isfinite(values));
ends = [min(values), max(values)];
if isempty(ends)
  ends = [0 1];
elseif ends(1) == ends(2)
  ends = ends + [-1 1] * max(1, abs(ends(1)) / 10);
end
end
