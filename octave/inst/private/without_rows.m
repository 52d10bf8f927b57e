function fit = without_rows(fit)
% The fit without its rows, which MEX would copy. Whether it had an offset stays on record.
if isstruct(fit) && isscalar(fit) && isfield(fit, 'data') && isfield(fit.data, 'x') ...
    && isscalar(fit.data)
  has_offset = isfield(fit.data, 'offset') && ~isempty(fit.data.offset);
  fit.data = struct('offset', zeros(double(has_offset)));
end
end
