function leave_margins(least)
% Shrinks the current axes, until they are cleared, so that at LEAST these shares of their region
% lie to their left, below them, and above them. Left alone, gnuplot picks margins that know nothing
% of text objects or colour bars.
ax = gca;
region = plot_region(ax);
before = get(ax, {'units', 'position', 'positionconstraint'});
set(ax, 'units', 'normalized');
position = get(ax, 'position');
corner = max(position(1:2), region(1:2) + least(1:2) .* region(3:4));
opposite = min(position(1:2) + position(3:4), region(1:2) + [1, 1 - least(3)] .* region(3:4));
set(ax, 'position', [corner, opposite - corner], 'positionconstraint', 'innerposition', ...
    'units', before{1});
when_cleared(@() set(ax(ishghandle(ax)), {'units', 'position', 'positionconstraint'}, before));
end
