function caution(topic, template, varargin)
% Raises the warning gausskl:TOPIC, without a traceback through the package's own calls.
before = warning('off', 'backtrace');
restorer = onCleanup(@() warning(before.state, 'backtrace'));
warning(['gausskl:' topic], template, varargin{:});
end
