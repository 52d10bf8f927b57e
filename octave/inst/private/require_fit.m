function require_fit(count)
% Refuses a call with COUNT = 0 arguments.
if count == 0
  refuse('argument', '`fit` is required.');
end
end
