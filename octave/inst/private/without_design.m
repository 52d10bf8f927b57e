function fit = without_design(fit)
% The fit without its design, which MEX would copy.
if isstruct(fit) && isscalar(fit) && isfield(fit, 'data') && isfield(fit.data, 'x') ...
    && isscalar(fit.data)
  fit.data = rmfield(fit.data, 'x');
end
end
