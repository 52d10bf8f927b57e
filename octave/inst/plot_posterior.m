function drawn = plot_posterior(varargin)
% PLOT_POSTERIOR  Draw the prior, the likelihood, and the true and the assumed posterior.
%   PLOT_POSTERIOR(PRIOR_MEAN, PRIOR_SD, LIK_MEAN, LIK_SD) draws the two distributions that
%   KL_POSTERIOR compares, and gives their divergence in the title. The assumed posterior has a flat
%   prior. Each argument is one number; the defaults are 0, 1, 1 and 0.5.
%
%   Options, in any letter case:
%     'shift', 'assumed_sd', 'lower', 'upper'   As in KL_POSTERIOR.
%     'title', 'xlabel'                         Text, which is drawn as it is.
%
%   DRAWN = PLOT_POSTERIOR(...) also returns the points x, and in y a column for each of the labels.
%
%   Example:
%     figure('visible', 'off');
%     plot_posterior(0, 1, 1, 0.5, 'shift', 0.3, 'lower', -3, 'upper', 3);
%     close
%
%   See also PLOT_KL, PLOT_ERRORS, KL_POSTERIOR.
picture = gkl_core('posterior_curves', varargin{:});
styles = {{'color', [0.3 0.3 0.3], 'linestyle', ':', 'linewidth', 1.5}, ...
          {'color', [0.8 0.8 0.8], 'linewidth', 5}, line_style(1), line_style(2)};
curves = zeros(1, 4);
newplot
for k = 1:4
  curves(k) = line(picture.x, picture.y(:, k), styles{k}{:});
end
axis([picture.x(1), picture.x(end), 0, 1.05 * max(picture.y(:))]);
label_axes(picture.title, picture.xlabel, 'Density');
plain_legend(curves, picture.labels, 'eastoutside');
if nargout > 0
  drawn = picture;
end
end
