function segments = draw_segments(x, y, varargin)
% Draws a segment for each row of X and Y, which have two columns, as one line with these
% properties.
gap = NaN(size(x, 1), 1);
segments = line(reshape([x, gap]', [], 1), reshape([y, gap]', [], 1), varargin{:});
end
