function before = gkl_threads(varargin)
% GKL_THREADS  Get or set the number of threads.
%
%   count = gkl_threads()
%   before = gkl_threads(n)
%
%   Large inputs are shared among at most N threads; small ones always run on one.
%   N is from 1 to 1024, or 0 for the default. The result is the count before the call.
%
%   The default is OMP_NUM_THREADS if that is set. Otherwise it is half the cores, and
%   at least two where there are two. The count never exceeds OMP_THREAD_LIMIT, and is
%   1 in a build without OpenMP. The closed forms give the same bits on any count, and
%   fits agree to rounding.
%
%   Example:
%     before = gkl_threads(1);
%     gkl_threads()
%     gkl_threads(before);
  count = gkl_core('threads', varargin{:});
  if nargout > 0 || nargin == 0
    before = count;
  end
end
