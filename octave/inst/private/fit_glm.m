function fit = fit_glm(first, second, family, options)
% Fits a GLM to a formula and its data, or to a matrix and its response.
if ischar(first)
  request = glm_from_formula(first, second, family, options);
else
  request = glm_from_matrix(first, second, family, options);
end
options = request.options;
for name = intersect(fieldnames(options), {'groups'; 'smooths'; 'categories'})'
  if isempty(options.(name{1}))
    options = rmfield(options, name{1});
  end
end
given = with_family([{request.x, request.y, 'family', family}, as_pairs(options)], 3);
fit = call_on_rows('glm', given, request.left_out, request.names);
fit.data.x = request.x;
fit.dropped = request.dropped;
if ischar(first)
  fit.formula = first;
end
if ~isempty(fieldnames(request.reading))
  fit.reading = request.reading;
end
end
