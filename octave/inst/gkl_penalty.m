function site = gkl_penalty(varargin)
% GKL_PENALTY  A prior on linear functions of the coefficients, such as their differences.
%   PENALTY = GKL_PENALTY(H, FAMILY, ...) says that each element of H * w is near 0, with the
%   density of FAMILY: 'gaussian' (the default) for a smooth signal, or 'laplace' or 'student' for
%   one with jumps. Give it to GKL_LATENT beside the sites of the data. It is part of the prior, and
%   no observation. It is normalised by the rank of H, so its scale can be learned and compared.
%
%   Options, in any letter case:
%     'aux'           Fixes the scale. Otherwise it is integrated out; see GKL_HYPER.
%     'prior_spread'  The prior of an unknown scale.
%     'rank'          The rank of H, if it is known.
%     'df'            Student's degrees of freedom.
%
%   Example:
%     y = sin((1:40)' / 6) + 0.2 * cos(37 * (1:40)');
%     bends = gkl_penalty(diff(speye(40), 2));
%     fit = gkl_latent({gkl_site(speye(40), y, 'gaussian'), bends}, prior_normal(0, 10));
%     gkl_hyper(fit)
%
%   See also GKL_LATENT, GKL_SITE.
site = call_on_rows('penalty', varargin, [], {'h', 'H'});
end
