function drawn = plot_fit(fit, varargin)
% The three plots of a linear model.
type = 'coefficients';
if mod(numel(varargin), 2) == 1
  type = varargin{1};
  varargin(1) = [];
elseif nargin > 1 && isequal(strcmpi(varargin{1}, 'type'), true)
  type = varargin{2};
  varargin(1:2) = [];
end
if ~ischar(type) || ~any(strcmpi(type, {'coefficients', 'prior', 'prediction'}))
  error('gausskl:domain', 'The plot must be ''coefficients'', ''prior'' or ''prediction''.');
elseif strcmpi(type, 'coefficients')
  drawn = gkl_core('plot_intervals', fit, varargin{:});
  draw_intervals(drawn, cellstr(drawn.names));
elseif strcmpi(type, 'prior')
  drawn = gkl_core('plot_densities', without_rows(fit), varargin{:});
  draw_densities(drawn, cellstr(drawn.names));
else
  drawn = gkl_core('plot_band', fit, varargin{:});
  draw_band(drawn);
end
end

function draw_intervals(drawn, names)
height = (numel(names):-1:1)';
limits = [0.5, numel(names) + 0.5];
newplot;
line([0 0], limits, 'Color', 'k', 'LineStyle', ':');
line(drawn.outer', [height height]', 'Color', 'k');
line(drawn.inner', [height height]', 'Color', 'k', 'LineWidth', 4);
line(drawn.mean, height, 'Color', 'k', 'LineStyle', 'none', 'Marker', 'o', 'MarkerFaceColor', 'w');
set(gca, 'YLim', limits, 'YTick', flipud(height), 'TickLabelInterpreter', 'none', ...
    'YTickLabel', flipud(names), 'Box', 'on');
xlabel(drawn.label, 'Interpreter', 'none');
end

function draw_densities(drawn, names)
count = numel(names);
across = ceil(sqrt(count));
for k = 1:count
  if count > 1
    subplot(ceil(count / across), across, k);
  end
  curves = plot(drawn.x(:, k), drawn.posterior(:, k), 'k-', drawn.x(:, k), drawn.prior(:, k), 'k--');
  set(curves(1), 'LineWidth', 2);
  top = max([drawn.posterior(:, k); drawn.prior(:, k)]);
  axis([drawn.x([1 end], k)', 0, 1.4 * top]);
  xlabel(names{k}, 'Interpreter', 'none');
  ylabel('Density');
  if k == 1
    legend(curves, {'Posterior', 'Prior'}, 'Location', 'northwest');
    legend('boxoff');
  end
end
end

function draw_band(drawn)
along = drawn.grid;
newplot;
band = patch([along; flipud(along)], [drawn.credible(:, 1); flipud(drawn.credible(:, 2))], ...
             [0.8 0.8 0.8], 'EdgeColor', 'none');
parts = [line(drawn.x, drawn.y, 'Color', 'k', 'LineStyle', 'none', 'Marker', 'o'), ...
         line(along, drawn.fit, 'Color', 'k', 'LineWidth', 2), band];
if isfield(drawn, 'predictive')
  parts(4) = line([along; NaN; along], [drawn.predictive(:, 1); NaN; drawn.predictive(:, 2)], ...
                  'Color', 'k', 'LineStyle', '--');
end
set(gca, 'Box', 'on', 'Layer', 'top');
xlabel(drawn.names, 'Interpreter', 'none');
ylabel('y');
corners = {'northeast', 'northwest'};
legend(parts, drawn.legend, 'Location', corners{1 + (drawn.fit(end) > drawn.fit(1))});
end
