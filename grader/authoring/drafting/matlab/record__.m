function varargout = record__(service, varargin)
  % Runs one step of a driver, and notes the calls that it makes to assigned functions.
  % driving.py writes the drivers, and puts a function that calls this in place of each of those.
  global noted__;
  if strcmp(service, 'step')
    varargout = {step__(varargin{:})};
    return;
  elseif strcmp(service, 'reduced')
    [site, x] = varargin{:};
    noted__.matrices(site) = noted__.matrices(site) || min(size(x)) > 1;
    noted__.rows(site) = noted__.rows(site) || (isrow(x) && ~isscalar(x));
    varargout = {x};
    return;
  end
  [name, real, count, given] = varargin{:};
  if builtin('cputime') > noted__.deadline
    error('grader:late', 'it was stopped, as it took too long');
  end
  place = note__(name, given);
  if place
    chance = [rand('state'); randn('state')];
  end
  varargout = cell(1, count);
  depth = noted__.depth;
  noted__.depth = depth + 1;
  unwind_protect
    [varargout{1:count}] = real(given{:});
    if place
      noted__.calls{place}.results = pack__(varargout, 0);
      noted__.calls{place}.is_random = ~isequal(chance, [rand('state'); randn('state')]);
      noted__.calls{place}.outcome = 'returned';
    end
  unwind_protect_cleanup
    noted__.depth = depth;
    if place && isempty(noted__.calls{place}.outcome)
      [~, identifier] = lasterr();
      noted__.calls{place}.outcome = ['raised ' identifier];
    end
  end_unwind_protect
end

function report = step__(driver, number, seconds, most, sites)
  global noted__;
  began = builtin('cputime');
  if isempty(noted__)
    noted__ = struct('large', struct(), 'matrices', false(1, sites), 'rows', false(1, sites));
  end
  if number == 1
    noted__.workspace = struct();
  end
  [noted__.calls, noted__.counts, noted__.depth] = deal({}, struct(), 0);
  [noted__.deadline, noted__.most] = deal(began + seconds, most);
  failure = '';
  try
    workspace = feval(driver, noted__.workspace, number);
    noted__.workspace = workspace;
  catch problem
    failure = problem.message;
  end
  report = struct('calls', {noted__.calls}, 'failure', failure);
  report.of_matrices = find(noted__.matrices & ~noted__.rows);
  report.seconds = builtin('cputime') - began;
end

function place = note__(name, given)
  % Where the call is noted, or 0 if there are enough like it. One on a large data set is enough.
  global noted__;
  place = 0;
  key = sprintf('%s_%d', name, noted__.depth == 0);
  if ~isfield(noted__.counts, key)
    noted__.counts.(key) = 0;
  end
  if noted__.counts.(key) >= noted__.most
    return;
  end
  noted__.counts.(key) += 1;
  if sizeof(given) > 2e5
    if isfield(noted__.large, key)
      return;
    end
    noted__.large.(key) = true;
  end
  place = numel(noted__.calls) + 1;
  noted__.calls{place} = struct('name', name, 'is_direct', noted__.depth == 0, 'outcome', '', ...
    'given', pack__(given, 0), 'results', pack__({}, 0), 'is_random', false);
end

function packed = pack__(x, depth)
  % A value with its kind and its size, which the relay would lose.
  packed = struct('kind', class(x), 'size', size(x), 'value', 0);
  inner = @(item) pack__(item, depth + 1);
  if depth > 5 || numel(x) > 3e6 || (isnumeric(x) && ~isreal(x))
    packed.kind = 'other';
  elseif isnumeric(x) || islogical(x) || (ischar(x) && rows(x) <= 1)
    packed.value = x;
  elseif iscell(x) && numel(x) <= 300
    packed.value = cellfun(inner, x, 'UniformOutput', false);
  elseif isstruct(x) && isscalar(x)
    packed.value = structfun(inner, x, 'UniformOutput', false);
  elseif is_function_handle(x)
    about = functions(x);
    captured = struct();
    if isfield(about, 'workspace') && ~isempty(about.workspace)
      captured = about.workspace{1};
    end
    packed.value = struct('text', func2str(x), 'captured', inner(captured));
  else
    packed.kind = 'other';
  end
end
