function plain_legend(handles, labels, location)
% A legend without a box, whose text is never read as markup.
key = legend(handles, plain_text(labels), 'location', location);
set(key, 'interpreter', 'none', 'box', 'off', 'fontsize', 8);
end
