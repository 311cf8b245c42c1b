function answer = server__(service, varargin)
  % With no arguments, answers the requests of interpreter.py, which describes their form.
  % The services are for the student's code as translation.py and patching.py write it.
  persistent pipes amendment is_in_own saw_matrix last_caught;
  if nargin == 0
    mlock();
    pipes = set_up();
    serve(pipes);
  elseif strcmp(service, 'amend')
    global edits__ steps__;
    [amendment, is_in_own, saw_matrix, last_caught] = deal(varargin{1}, false, struct(), '');
    [edits__, steps__] = deal(cell(1, amendment.statements), Inf);
  elseif strcmp(service, 'caught') || strcmp(service, 'skipped')
    failure = varargin{1};
    if strcmp(service, 'skipped') && any(strcmp(failure.identifier, {'grader:forbidden', 'grader:endless'}))
      rethrow(failure);
    elseif ~strcmp(failure.message, last_caught)
      last_caught = failure.message;
      reply_failure(pipes.replies, failure, 3);
    end
  elseif strcmp(service, 'reduce')
    [site, reduce, x] = varargin{:};
    if min(size(x)) > 1
      saw_matrix.(site) = true;
    end
    if isfield(saw_matrix, site)
      answer = reduce(x, 1);
    else
      answer = reduce(x);
    end
  else
    [number, own, count, given] = varargin{:};
    answer = cell(1, count);
    if isempty(amendment) || is_in_own || isempty(amendment.loans{number})
      [answer{:}] = own(given{:});
      return;
    end
    loan = amendment.loans{number};
    is_counting = amendment.count_steps;
    if is_counting
      profile('off');
    end
    theirs = answer;
    if loan.runs
      is_in_own = true;
      try
        [theirs{:}] = own(given{:});
      end
      is_in_own = false;
    end
    answer = borrow(pipes, number, given, theirs, [loan.compared{:}]);
    if is_counting
      profile('resume');
    end
  end
end

function pipes = set_up()
  % The standard streams are left to the student's code, with nothing to read.
  warning('off', 'all');
  crash_dumps_octave_core(false);
  % Octave 10 would read this file again for a service, and so lose its persistent variables.
  ignore_function_time_stamp('all');
  silent_functions(true);
  pipes.requests = fopen('/dev/null', 'r');
  pipes.replies = fopen('/dev/null', 'w');
  dup2(stdin, pipes.requests);
  dup2(stdout, pipes.replies);
  dup2(fopen('/dev/null', 'r'), stdin);
  dup2(stderr, stdout);
end

function serve(pipes)
  replies = pipes.replies;
  workspace = struct();
  reply(replies, 0, []);
  while true
    request = receive(pipes.requests);
    numbers = [];
    try
      switch request{1}
        case 'install'
          addpath(request{2});
        case 'parse'
          nargin(feval(request{2:3}));
        case 'call'
          call_each(replies, feval(request{2:3}), request{4:end});
          continue;
        case 'patched'
          call_patched(replies, feval(request{2:3}), request{4:end});
          continue;
        case 'amend'
          server__('amend', request{2});
        case 'reset'
          workspace = struct();
          reseed(0);
        case 'run'
          statement = feval(request{2:3});
          workspace = statement(workspace);
        case 'get'
          if isfield(workspace, request{2})
            numbers = encode(workspace.(request{2}), request{3}, 0);
          end
        case 'keep'
          keep(request{2}, workspace.(request{2}));
      end
      reply(replies, 0, numbers);
    catch failure
      reply_failure(replies, failure, 1);
    end
  end
end

function request = receive(requests)
  sizes = fread(requests, 2, 'double');
  if numel(sizes) < 2
    exit(1);
  end
  text = fread(requests, [1, sizes(1)], 'char=>char');
  d = fread(requests, sizes(2), 'double');
  request = eval(text);
end

function results = borrow(pipes, number, given, theirs, compared)
  % The right results, lying as the student's own do. Those that no check compares stay theirs.
  global lying__;
  numbers = number;
  for x = given
    numbers = [numbers; encode(x{1}, 1e7, 0)];
  end
  reply(pipes.replies, 2, numbers);
  results = receive(pipes.requests)(1:numel(theirs));
  for k = 1:numel(theirs)
    % A function of one array gives that array's shape, whatever a slip such as 1 / x made of it.
    model = merge(isscalar(given) && numel(given{1}) == numel(results{k}), given, theirs(k)){1};
    if ~any(compared == k) && ~isempty(theirs{k})
      results{k} = theirs{k};
    elseif isvector(model) && isvector(results{k}) && numel(model) == numel(results{k})
      results{k} = reshape(results{k}, size(model));
    elseif iscolumn(results{k}) && ~isscalar(results{k})
      lying__.is_guessed = true;
      if lying__.as_rows
        results{k} = results{k}.';
      end
    end
  end
end

function results = call_either_way(call, given)
  % Where the student's own function does not show how a lent vector should lie, it is a column.
  % If the caller then fails, or spreads it into a matrix, it may have been written for a row.
  global lying__;
  lying__ = struct('as_rows', false, 'is_guessed', false);
  try
    results = call(given);
  catch failure
    if ~lying__.is_guessed
      rethrow(failure);
    end
    lying__.as_rows = true;
    results = call(given);
    return;
  end
  if lying__.is_guessed && any(cellfun(@(x) min(size(x)) > 1, results))
    lying__.as_rows = true;
    try
      others = call(given);
      if sum(cellfun('numel', others)) < sum(cellfun('numel', results))
        results = others;
      end
    end
  end
end

function call_patched(replies, call, seed, count_steps, limit, calls, edits, is_search, max_steps)
  % In a search each call has edits of its own, and one set of arguments may serve them all.
  global edits__ steps__;
  unedited = edits__;
  max_steps = merge(max_steps > 0, max_steps, flintmax());
  for k = 1:max(numel(calls), numel(edits))
    if k == 1 || is_search
      reseed(seed);
      edits__ = unedited;
      edits__([edits{k}{1:2:end}]) = edits{k}(2:2:end);
    end
    steps__ = max_steps;
    try
      given = calls{min(k, end)};
      if count_steps
        [results, steps] = counted(@(given) call_either_way(call, given), given);
      else
        results = call_either_way(call, given);
        steps = sum(max_steps - steps__);
      end
      reply_results(replies, steps, results, limit);
    catch failure
      if is_search  % Most edits fail, and nobody reads why.
        name = double(failure.identifier(:));
        reply(replies, 1, [4; 4; 3; numel(name); name; 3; 0; 4; 0; 4; 0]);
      else
        reply_failure(replies, failure, 1);
      end
    end
  end
end

function call_each(replies, call, seed, count_steps, limit, calls)
  reseed(seed);
  for given = calls
    try
      steps = 0;
      if count_steps
        [results, steps] = counted(call, given{1});
      else
        results = call(given{1});
      end
      reply_results(replies, steps, results, limit);
    catch failure
      reply_failure(replies, failure, 1);
    end
  end
end

function [results, steps] = counted(call, given)
  profile('clear');
  profile('on');
  unwind_protect
    results = call(given);
  unwind_protect_cleanup
    profile('off');
  end
  steps = sum([profile('info').FunctionTable.NumCalls]);
end

function reply_results(replies, steps, results, limit)
  % The usual case is written out here, since a call costs as much as a small exercise.
  if all(cellfun('isclass', results, 'double') & cellfun('isreal', results) ...
         & cellfun('ndims', results) == 2 & cellfun('numel', results) <= limit)
    numbers = steps;
    for result = results
      numbers = [numbers; 1; 2; size(result{1})'; result{1}(:)];
    end
  else
    parts = cellfun(@(x) encode(x, limit, 0), results, 'UniformOutput', false);
    numbers = vertcat(steps, parts{:});
  end
  reply(replies, 0, full(numbers));
end

function keep(name, handle)
  global handles__;
  handles__.(name) = handle;
end

function reseed(seed)
  rand('state', seed);
  randn('state', seed);
  rande('state', seed);
  randg('state', seed);
  randp('state', seed);
end

function numbers = encode(x, limit, depth)
  % A column that begins with the kind of value, as `ValueKind` in interpreter.py numbers them.
  if numel(x) > limit
    numbers = [6; encode(sprintf('more than %d numbers', limit), Inf, 0)];
  elseif depth > 12
    numbers = [6; encode('a value that is nested too deeply', Inf, 0)];
  elseif isnumeric(x) || islogical(x)
    entries = full(double(x(:)));
    if iscomplex(x)
      numbers = [2; ndims(x); size(x)'; real(entries); imag(entries)];
    else
      numbers = [1 + 6 * islogical(x); ndims(x); size(x)'; entries];
    end
  elseif ischar(x) && rows(x) <= 1
    numbers = [3; numel(x); double(x(:))];
  elseif ischar(x)
    numbers = encode(cellstr(x), limit, depth);
  elseif iscell(x)
    parts = cellfun(@(item) encode(item, limit, depth + 1), x(:), 'UniformOutput', false);
    numbers = vertcat(4, numel(x), parts{:});
  elseif isstruct(x) && isscalar(x)
    numbers = encode_pairs(fieldnames(x), struct2cell(x), limit, depth);
  elseif isstruct(x)
    numbers = encode(num2cell(x), limit, depth);
  elseif isa(x, 'containers.Map')
    numbers = encode_pairs(keys(x), values(x), limit, depth);
  else
    numbers = [6; encode(['a value of type ' class(x)], Inf, 0)];
  end
end

function numbers = encode_pairs(keys, values, limit, depth)
  numbers = encode([keys(:), values(:)]', limit, depth);
  if numbers(1) == 4
    numbers(1:2) = [5; numel(keys)];
  end
end

function reply(replies, status, numbers)
  fwrite(replies, [status; numel(numbers); numbers], 'double');
  fflush(replies);
end

function reply_failure(replies, failure, status)
  stack = failure.stack(1:min(end, 20));
  message = failure.message(1:min(end, 2000));
  reply(replies, status, encode({failure.identifier, message, {stack.file}, {stack.line}}, Inf, 0));
end
