function outputs = spread(result, count)
% The first COUNT fields of a struct, and at least one, as a cell for varargout.
  outputs = struct2cell(result);
  if count > numel(outputs)
    refuse('argument', 'There are only %d outputs, not %d.', numel(outputs), count);
  end
  outputs = outputs(1:max(count, 1));
end
