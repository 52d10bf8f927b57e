function result = predict_gp(fit, varargin)
% The predictions of a Gaussian process.
result = gkl_core('gp_predict', fit, varargin{:});
end
