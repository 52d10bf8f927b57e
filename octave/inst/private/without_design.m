function fit = without_design(fit)
% The fit without its design or its record of the data, which MEX would copy.
if ~isstruct(fit) || ~isscalar(fit)
  return
end
if isfield(fit, 'data') && isfield(fit.data, 'x') && isscalar(fit.data)
  fit.data = rmfield(fit.data, 'x');
end
if isfield(fit, 'reading')
  fit = rmfield(fit, 'reading');
end
end
