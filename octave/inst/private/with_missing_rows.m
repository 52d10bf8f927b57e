function options = with_missing_rows(options, is_missing)
% Marks new rows as missing. The design may have no column to hold a NaN, so the offset does.
if ~any(is_missing)
  return
elseif size(options.newdata, 2) > 0
  options.newdata = double(options.newdata);
  options.newdata(is_missing, 1) = NaN;
  return
end
[offset, options] = take_option(options, 'offset', 0);
if isnumeric(offset) && any(numel(offset) == [1, numel(is_missing)])
  offset = double(offset(:)) + zeros(size(is_missing));
  offset(is_missing) = NaN;
end
options.offset = offset;
end
