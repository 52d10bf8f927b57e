function label_axes(heading, across, up)
% Labels the current axes. The text is never read as markup.
title(plain_text(heading), 'interpreter', 'none');
xlabel(plain_text(across), 'interpreter', 'none');
ylabel(plain_text(up), 'interpreter', 'none');
box on
end
