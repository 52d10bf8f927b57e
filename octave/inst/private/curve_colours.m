function colours = curve_colours(count)
% A row for each curve: black for one, Okabe and Ito's colours for a few, and then a circle of hues.
colours = [0 114 178; 213 94 0; 0 158 115; 204 121 167; 230 159 0; 86 180 233; 0 0 0; 153 153 153];
if count == 1
  colours = [0 0 0];
elseif count <= size(colours, 1)
  colours = colours(1:count, :) / 255;
else
  colours = 0.8 * hsv(count);
end
end
