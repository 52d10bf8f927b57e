function drawn = plot_kl(varargin)
% PLOT_KL  Draw a divergence and its slope against the prior's sd or the likelihood's shift.
%   PLOT_KL(PRIOR_MEAN, PRIOR_SD, LIK_MEAN, LIK_SD) draws KL_POSTERIOR above its derivative, and
%   marks the given values. Each argument is one number; the defaults are 0, 1, 1 and 0.5.
%
%   Options, in any letter case:
%     'against'  What varies: 'prior_sd' (the default) or 'shift'.
%     'range'    Its least and greatest value.
%     'of'       'posterior' (the default), or 'prior' for KL_PRIOR.
%     'shift', 'assumed_sd', 'lower', 'upper'   As in KL_POSTERIOR or KL_PRIOR.
%     'title', 'xlabel'                         Text, which is drawn as it is.
%
%   DRAWN = PLOT_KL(...) also returns the points x, and in y the divergence and its slope.
%
%   Example:
%     figure('visible', 'off');
%     plot_kl(0, 1, 1, 0.5, 'against', 'shift');
%     close
%
%   See also PLOT_POSTERIOR, PLOT_ERRORS, KL_POSTERIOR_GRAD.
picture = gkl_core('kl_curves', varargin{:});
style = line_style(1);
headings = {picture.title, ''};
across = {'', picture.xlabel};
clf
for k = 1:2
  axes('position', [0.16, 0.97 - 0.41 * k, 0.79, 0.32]);
  line(picture.x([1 end]), [0 0], 'color', [0.7 0.7 0.7]);
  line(picture.x, picture.y(:, k), style{:});
  line(picture.given(1), picture.given(k + 1), 'color', 'k', 'marker', 'o', 'markerfacecolor', 'k');
  xlim(picture.x([1 end]));
  label_axes(headings{k}, across{k}, picture.labels{k});
end
if nargout > 0
  drawn = picture;
end
end
