function drawn = draw_prediction(fit, given, first)
% The mean response along one variable, with a curve for each level of another.
options = read_options(given, 'which by level', first);
if isfield(fit, 'formula') && isfield(fit, 'predictors')
  [drawn, grid] = rows_along(fit, options, true);
  drawn = band_of_predictors(fit, drawn, grid, take_option(options, 'level', 0.95));
elseif isfield(fit, 'predictors')
  refuse('unsupported', 'To draw predictions of several linear predictors, fit from a formula.');
elseif isfield(fit, 'formula')
  [drawn, grid, held] = rows_along(fit, options, true);
  options = rmfield(options, intersect(fieldnames(options), {'which'; 'by'}));
  pairs = as_pairs(options);
  band = gkl_core('plot_band', fit, 'grid', grid, 'held', held, pairs{:});
  for name = setdiff(fieldnames(band), fieldnames(drawn))'
    drawn.(name{1}) = band.(name{1});
  end
elseif isfield(options, 'by')
  refuse('unsupported', '`by` needs a fit from a formula, which knows its variables.');
else
  pairs = as_pairs(options);
  drawn = gkl_core('plot_band', fit, pairs{:});
  [drawn.levels, drawn.curves, drawn.curve, drawn.response] = deal({}, {}, 1 + 0 * drawn.x, 'y');
end
draw_curves(drawn);
end
