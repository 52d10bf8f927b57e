function node = name_node(name)
% The node of a formula that stands for a column. As in R, an odd name is written in backticks.
label = name;
if ~all(isalnum(name) | name == '_' | name == '.') || any(isdigit(name(1:min(1, end))))
  label = ['`' name '`'];
end
node = struct('kind', 'name', 'value', name, 'parts', {{}}, 'tags', {{}}, 'label', label, ...
              'depth', 1);
end
