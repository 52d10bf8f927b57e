function given = with_family(given, place)
% Tells the core if the family, at this PLACE among the arguments or after its name, is a handle
% whose third argument is for the trials.
if numel(given) > place && isequal(strcmpi(given(place), 'family'), true)
  place = place + 1;
end
if numel(given) >= place && isa(given{place}, 'function_handle') && arity(given{place}) == 3
  given{place} = struct('family', given{place}, 'takes_trials', true);
end
end

function count = arity(handle)
% Octave cannot tell for a built-in function.
try
  count = nargin(handle);
catch
  count = NaN;
end
end
