function write_above(words)
% Small print above the current axes, cut to their width.
region = plot_region(gca);
width = max(20, floor(85 * region(3)));
if numel(words) > width
  words = [words(1:find([true, words(2:width - 3) == ' '], 1, 'last')), '...'];
end
title(plain_text(words), 'interpreter', 'none', 'fontsize', 8, 'fontweight', 'normal');
end
