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
  refuse('domain', 'The plot must be ''coefficients'', ''prior'' or ''prediction''.');
elseif strcmpi(type, 'coefficients')
  drawn = gkl_core('plot_intervals', fit, varargin{:});
  draw_intervals(drawn, cellstr(drawn.names));
elseif strcmpi(type, 'prior')
  drawn = gkl_core('plot_densities', without_design(fit), varargin{:});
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
label_rows(names, limits(2));
label_axes('', drawn.label, '');
end

function draw_densities(drawn, names)
count = numel(names);
across = ceil(sqrt(count));
down = ceil(count / across);
if count > 1
  clf;
end
for k = 1:count
  if count > 1
    % SUBPLOT leaves no room for the labels.
    corner = [mod(k - 1, across) / across + 0.09, 1 - ceil(k / across) / down + 0.11];
    axes('Position', [corner, 1 / across - 0.11, 1 / down - 0.13]);
  end
  x = drawn.x(:, k);
  curves = plot(x, drawn.posterior(:, k), 'k-', x, drawn.prior(:, k), 'k--');
  set(curves(1), 'LineWidth', 2);
  axis([x(1), x(end), 0, 1.5 * max([drawn.posterior(:, k); drawn.prior(:, k)])]);
  set(gca, 'FontSize', 7);
  label_axes('', names{k}, 'Density');
  if k == count
    plain_legend(curves, {'Posterior', 'Prior'}, 'northeast');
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
set(gca, 'Layer', 'top');
label_axes('', drawn.names, drawn.scale);
corners = {'northeast', 'northwest'};
plain_legend(parts, drawn.legend, corners{1 + (drawn.fit(end) > drawn.fit(1))});
end
