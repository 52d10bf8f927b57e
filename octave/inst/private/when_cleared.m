function when_cleared(action)
% Calls ACTION when the current axes are next cleared, or are deleted.
text(0, 0, '', 'visible', 'off', 'deletefcn', @(varargin) action());
end
