function draw_rug(x)
% Marks where the data lie, along the bottom of the current axes.
x = unique(x(:));
limits = ylim();
draw_segments([x, x], repmat(limits(1) + [0, 0.025] * diff(limits), numel(x), 1), 'color', 'k');
end
