function result = predict_fit(fit, varargin)
% The core's prediction for a linear model.
if ~ischar(varargin{1}) && ~isempty(varargin{1})
  fit = without_design(fit);
end
result = gkl_core('predict', fit, varargin{:});
end
