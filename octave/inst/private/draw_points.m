function points = draw_points(x, y, colour, marker)
% Draws data as open circles, or as another MARKER. Many are drawn small.
if nargin < 4
  marker = 'o';
end
points = line([x(:); NaN], [y(:); NaN], 'color', colour, 'linestyle', 'none', 'marker', marker, ...
              'markersize', 3 - 2 * (numel(x) > 2000));
end
