function require_finite(frame, is_used)
% Refuses an infinite value in a row of the frame that is used. A lifetime may have open ends.
for k = 1:size(frame, 1)
  row = find(any(isinf(frame{k, 2}.x), 2) & is_used, 1);
  if ~isempty(row) && ~strcmp(frame{k, 2}.kind, 'lifetime')
    refuse('domain', '`%s` must be a finite number, but is not in row %d.', frame{k, 1}, row);
  end
end
end
