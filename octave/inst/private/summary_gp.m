function result = summary_gp(fit, varargin)
% Prints the summary of a Gaussian process, or returns it.
about = gkl_core('gp_summary', fit, varargin{:});
if nargout > 0
  result = about;
  return
end
print_lines([about.heading; {''}]);
print_table(about.names, {'value', 'source'}, {about.value, about.source});
print_lines([{''}; about.notes]);
end
