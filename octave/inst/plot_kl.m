function drawn = plot_kl(varargin)
% PLOT_KL  Draw a divergence and its slope against any of its arguments.
%   PLOT_KL(PRIOR_MEAN, PRIOR_SD, LIK_MEAN, LIK_SD) draws KL_POSTERIOR above its derivative, and
%   marks the given values. Each argument is one number; the defaults are 0, 1, 1 and 0.5.
%
%   Options, in any letter case:
%     'against'    The argument that varies; 'prior_sd' by default.
%     'range'      Its least and greatest value.
%     'of'         'posterior' (the default), or 'prior' for KL_PRIOR.
%     'show'       'both' (the default), 'value' or 'slope'.
%     'published'  True adds the published formula, dotted, wherever it differs.
%     'shift', 'assumed_sd', 'lower', 'upper'   As in KL_POSTERIOR or KL_PRIOR.
%     'title', 'xlabel'                         Text, which is drawn as it is.
%
%   DRAWN = PLOT_KL(...) also returns the points x, and in y the divergence and its slope.
%   Its field published is NaN where that formula agrees with y.
%
%   Example:
%     figure('visible', 'off');
%     plot_kl(0, 1, 1, 0.5, 'against', 'shift', 'published', true);
%     close
%
%   See also PLOT_POSTERIOR, PLOT_ERRORS, KL_POSTERIOR_GRAD.
picture = gkl_core('kl_curves', varargin{:});
draw_sweep(picture);
if nargout > 0
  drawn = picture;
end
end
