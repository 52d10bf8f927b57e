function region = plot_region(ax)
% The part of the figure that belongs to these axes, with their labels. For Octave's default axes,
% whose margins these are, it is the whole figure.
units = get(ax, 'units');
set(ax, 'units', 'normalized');
position = get(ax, 'position');
set(ax, 'units', units);
extent = position(3:4) ./ [0.775 0.815];
region = [position(1:2) - [0.13 0.11] .* extent, extent];
end
