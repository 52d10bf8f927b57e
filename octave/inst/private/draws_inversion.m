function [x, labels] = draws_inversion(inversion, varargin)
% A synthetic data set: points in the form of the inversion's data, and the number of each
% one's class.
draws = gkl_core('inversion_draws', inversion, varargin{:});
x = draws.x;
if isfield(inversion, 'values')
  x = points_struct(x, inversion.features, inversion.values);
end
labels = draws.class;
end
