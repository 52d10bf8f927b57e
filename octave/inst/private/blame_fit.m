function blame_fit(failure)
% Passes on an error from reading a fit's own record of its data. Whatever is neither ours nor a
% lack of memory shows that the record is not as it was made.
if strncmp(failure.identifier, 'gausskl:', 8) || strcmp(failure.identifier, 'Octave:out-of-memory')
  rethrow(failure);
end
refuse('type', '`fit` is damaged: its record of the data cannot be read (%s).', failure.message);
end
