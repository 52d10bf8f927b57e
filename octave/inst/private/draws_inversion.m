function [x, labels] = draws_inversion(inversion, varargin)
% A synthetic data set: a point in each row of X, and the number of its class.
draws = gkl_core('inversion_draws', inversion, varargin{:});
x = draws.x;
labels = draws.class;
end
