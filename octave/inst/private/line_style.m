function style = line_style(k)
% Properties of the K-th of up to six lines: Okabe and Ito's colours, told apart without them too.
colours = [0 0 0; 213 94 0; 0 114 178; 0 158 115; 204 121 167; 230 159 0] / 255;
dashes = {'-', '--', '-.', ':', '-', '--'};
style = {'color', colours(k, :), 'linestyle', dashes{k}, 'linewidth', 1.5 + 2 * (k > 4)};
end
