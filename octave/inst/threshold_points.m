function varargout = threshold_points(varargin)
% THRESHOLD_POINTS  Where a normal likelihood equals a threshold.
%
%   [left, right] = threshold_points(lik_mean, lik_sd)
%   [left, right] = threshold_points(..., 'threshold', 0.5)
%
%   THRESHOLD is a height of the density, not a probability, so features should be
%   standardised. If a standard deviation exceeds 0.3989 / THRESHOLD the curve never
%   gets that high: the points are then NaN, with the warning gausskl:threshold.
%
%   Arguments broadcast, and single input gives single output. An invalid element gives
%   NaN. Optional numbers may also be given by position, in the order above.
%
%   Example:
%     [left, right] = threshold_points(0, [0.25 0.5])
%
%   See also ERROR_RATES.
  [varargout{1:max(nargout, 1)}] = gkl_core('threshold_points', varargin{:});
end
