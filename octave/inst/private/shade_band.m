function band = shade_band(x, bounds, colour)
% Fills the space between the two columns of BOUNDS.
band = patch([x(:); flipud(x(:))], [bounds(:, 1); flipud(bounds(:, 2))], colour, ...
             'edgecolor', 'none');
end
