function drawn = band_of_predictors(fit, drawn, grid, level)
% Completes a prediction plot for a model with several linear predictors: a curve for each category,
% or the mean response. DRAWN and GRID are from ROWS_ALONG.
try
  grid = with_mean_offsets(grid, fit.data);
catch failure
  blame_fit(failure);
end
request = [{fit}, as_pairs(grid), {'type', 'response', 'level', level, 'interval'}];
predicted = gkl_core('predict', request{:}, 'credible');
share = sprintf('%g%% for ', 100 * full(double(level)));
[drawn.fit, drawn.credible] = deal(predicted.fit(:), reshape(predicted.bounds, [], 2));
[drawn.scale, drawn.legend] = deal('y', {''; 'Mean'; [share 'the mean']; [share 'new data']});
if isfield(predicted, 'columns')
  if ~isempty(drawn.curves)
    refuse('unsupported', '`by` is not for categories, which each have a curve already.');
  end
  [drawn.curves, drawn.response] = deal(cellstr(predicted.columns), 'Probability');
elseif ~fit.has_weights
  predicted = gkl_core('predict', request{:}, 'prediction');
  drawn.predictive = predicted.bounds;
  % Only where nothing is held at a typical value do the curves describe the data.
  if isempty(drawn.held) && isnumeric(fit.data.y) && ~has_offsets(grid)
    [drawn.y, drawn.legend{1}] = deal(double(fit.data.y(:, 1)), 'Data');
  end
end
end

function grid = with_mean_offsets(grid, data)
grid = rmfield(grid, 'offset');
count = size(grid.newdata, 1);
if isfield(data, 'offset') && ~isempty(data.offset)
  grid.offset = repmat(mean(data.offset, 1), count, 1);
end
for name = intersect(fieldnames(grid), {'zi'; 'disp'})'
  if ~isempty(grid.(name{1}).offset)
    grid.(name{1}).offset = repmat(mean(data.(name{1}).offset), count, 1);
  end
end
end

function answer = has_offsets(grid)
answer = isfield(grid, 'zi') && ~isempty(grid.zi.offset) ...
         || isfield(grid, 'disp') && ~isempty(grid.disp.offset);
end
