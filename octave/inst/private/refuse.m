function refuse(topic, template, varargin)
% Raises the error gausskl:TOPIC in the name of the function that the user called. The package's
% own calls are left out of the traceback.
folder = fileparts(fileparts(mfilename('fullpath')));
stack = dbstack('-completenames');
own = find([~strncmp({stack.file}, [folder filesep], numel(folder) + 1), true], 1) - 1;
[folders, names] = cellfun(@fileparts, {stack(1:own).file}, 'UniformOutput', false);
called = names(find(strcmp(folders, folder), 1, 'last'));
message = sprintf(template, varargin{:});
if ~isempty(called)
  message = [called{1} ': ' in_users_words(message, called{1})];
end
rethrow(struct('message', message, 'identifier', ['gausskl:' topic], 'stack', stack(own + 1:end)));
end

function message = in_users_words(message, called)
% The core lists all the arguments of its own operation, where the user wants the options.
at = strfind(message, '` is not known to `');
nested = {'`family`, ', '`control`, ', '`this kernel`, '};
if ~isempty(at) && all(cellfun(@(owner) isempty(strfind(message, owner)), nested))
  message = sprintf('%s` is not an option. See `help %s`.', message(1:at(end) - 1), called);
end
end
