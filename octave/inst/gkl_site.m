function site = gkl_site(varargin)
% GKL_SITE  A block of sites for GKL_LATENT.
%   SITE = GKL_SITE(H, Y, FAMILY, ...) stands for the factors Y(n) ~ FAMILY(H(n, :) * w). H is dense
%   or sparse. One number in Y makes it a GKL_PENALTY. The options 'link',
%   'df', 'quantile', 'weights', 'frequency', 'se', 'offset' and 'aux' are those of GKL_FIT. Rows
%   with NaN are dropped, and SITE.dropped lists them.
%
%   Example:
%     counts = gkl_site(speye(5), [2 0 3 7 4], 'poisson');
%
%   See also GKL_LATENT, GKL_FIT.
[given, dropped] = complete_rows(varargin);
site = call_on_rows('site', with_family(given, 3), dropped, {'h', 'H'});
site.dropped = dropped;
end
