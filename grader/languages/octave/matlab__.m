% What Matlab has and Octave lacks, by MathWorks' documentation. standins.py gives a student's code
% those that it calls. translation.py and arguments.py write the calls to the names that end in __.
% A use that is not supported raises grader:unsupported, which leaves the work to a person.

function n = height(x)
  n = size(x, 1);
end

function n = width(x)
  n = size(x, 2);
end

function y = clip(x, lower, upper)
  y = min(max(x, lower), upper);
  y(isnan(x) & true(size(y))) = NaN;
end

function answer = allfinite(x)
  answer = all(isfinite(x(:)));
end

function answer = anynan(x)
  answer = any(isnan(x(:)));
end

function y = rms(x, varargin)
  y = sqrt(reduce__('mean', abs(x) .^ 2, varargin{:}));
end

function y = rmse(forecast, actual, varargin)
  y = rms(forecast - actual, varargin{:});
end

function y = nansum(varargin)
  y = reduce__('sum', varargin{:}, 'omitnan');
end

function y = nanmean(varargin)
  y = reduce__('mean', varargin{:}, 'omitnan');
end

function y = sumsqr(x)
  y = sumsq(x(:));
end

function y = logsig(x)
  y = 1 ./ (1 + exp(-x));
end

function y = tansig(x)
  y = tanh(x);
end

function x = readmatrix(file, varargin)
  x = dlmread(file);
end

function y = round__(x, digits, type)
  if ~isnumeric(digits) || (nargin > 2 && ~any(strcmp(type, {'decimals', 'significant'})))
    error('grader:unsupported', 'round: this option is not supported');
  end
  if nargin > 2 && strcmp(type, 'significant')
    digits = digits - 1 - floor(log10(abs(x) + (x == 0)));
  end
  up = 10 .^ max(digits, 0);
  down = 10 .^ max(-digits, 0);
  y = round(x .* up ./ down) ./ up .* down;
end

function varargout = reduce__(name, x, varargin)
  % A call of sum, max or the like with 'all' or 'omitnan' among its options.
  is_any_of = @(words) cellfun(@(option) ischar(option) && any(strcmp(option, words)), varargin);
  omits = any(is_any_of({'omitnan', 'omitmissing'}));
  includes = any(is_any_of({'includenan', 'includemissing'}));
  is_over_all = any(is_any_of({'all'}));
  options = varargin(~is_any_of({'all', 'omitnan', 'omitmissing', 'includenan', 'includemissing'}));
  if is_over_all
    x = x(:);
  end
  is_extreme = any(strcmp(name, {'max', 'min'}));
  if is_extreme && (is_over_all || isequal(options, {[]}))
    options = {};
  end
  if is_extreme && includes && any(isnan(x(:)))
    error('grader:unsupported', '%s: includenan is not supported', name);
  elseif is_extreme || ~omits || ~any(isnan(x(:)))
    [varargout{1:max(1, nargout)}] = feval(name, x, options{:});
  elseif any(strcmp(name, {'sum', 'cumsum', 'prod', 'cumprod'}))
    x(isnan(x)) = any(strcmp(name, {'prod', 'cumprod'}));
    varargout = {feval(name, x, options{:})};
  else
    % The weight of std and var comes before the direction.
    weights = options(1:min(end, any(strcmp(name, {'std', 'var'}))));
    direction = [options{numel(weights) + 1:end}, find(size(x) ~= 1, 1), 1](1);
    kept = cellfun(@(v) v(~isnan(v))(:), num2cell(x, direction), 'UniformOutput', false);
    has_some = ~cellfun('isempty', kept);
    varargout = {NaN(size(kept))};
    varargout{1}(has_some) = cellfun(@(v) feval(name, v, weights{:}), kept(has_some));
  end
end

function text = string(x)
  % Octave remembers which text was in double quotes, and that stands for a string here.
  if islogical(x) && isscalar(x)
    x = merge(x, 'true', 'false');
  elseif isnumeric(x) && isscalar(x)
    x = num2str(x);
  elseif ~ischar(x) || rows(x) > 1
    % Most likely it is only printed, so this counts only if points are lost.
    try
      error('grader:unsupported', 'arrays of strings are not supported');
    catch failure
      server__('caught', failure);
    end
    x = strtrim(disp(x));
  end
  text = sprintf("%s", x);
end

function answer = isstring(x)
  answer = is_dq_string(x);
end

function n = strlength(text)
  n = cellfun('numel', merge(iscell(text), text, {text}));
end

function answer = contains(text, patterns)
  has_any = @(word) any(cellfun(@(pattern) ~isempty(strfind(word, pattern)), cellstr(patterns)));
  answer = cellfun(has_any, cellstr(text));
end

function c = plus__(a, b)
  if ~is_dq_string(a) && ~is_dq_string(b)
    c = a + b;
  else
    c = string([string(a), string(b)]);
  end
end

function answer = equal__(a, b)
  if is_dq_string(a) || is_dq_string(b)
    answer = strcmp(a, b);
  else
    answer = a == b;
  end
end

function answer = unequal__(a, b)
  answer = ~equal__(a, b);
end

function x = declared__(x, name, lengths, type)
  % An argument in the class and size that it was declared with. NaN stands for any length.
  if strcmp(type, 'string')
    x = string(x);
  elseif any(regexp(type, '^(double|single|logical|u?int\d+)$')) && ~isa(x, type)
    x = feval(type, x);
  end
  if isempty(lengths) || is_dq_string(x)
    return;
  end
  fits = @(x) ndims(x) <= numel(lengths) && all(isnan(lengths) | size(x, 1:numel(lengths)) == lengths);
  if fits(x)
    return;
  elseif isscalar(x)
    lengths(isnan(lengths)) = 1;
    x = repmat(x, lengths);
  elseif isvector(x) && fits(x.')
    x = x.';
  elseif isempty(x) && any(isnan(lengths))
    lengths(isnan(lengths)) = 0;
    x = reshape(x, lengths);
  else
    error('MATLAB:validation:IncompatibleSize', '%s does not have the size that it is declared with.', name);
  end
end

function [given, named] = options__(passed, required, names)
  % Parts the arguments of a call. A name may be in any case, and cut short.
  count = min(required, numel(passed));
  is_name = @(word) ischar(word) && ~isempty(word) && any(strncmpi(word, names, numel(word)));
  while count < numel(passed) && ~(is_name(passed{count + 1}) && mod(numel(passed) - count, 2) == 0)
    count += 1;
  end
  given = passed(1:count);
  named = struct();
  for at = count + 1:2:numel(passed)
    fitting = [names(strcmpi(passed{at}, names)), names(strncmpi(passed{at}, names, numel(passed{at})))];
    if isempty(fitting)
      error('MATLAB:TooManyInputs', 'There is no option %s.', passed{at});
    end
    named.(fitting{1}) = passed{at + 1};
  end
end

function must__(holds, what)
  if ~all(holds(:))
    error('MATLAB:validators', 'The value must be %s.', what);
  end
end

function mustBeVector(x, varargin)
  must__(isvector(x) || (nargin > 1 && isempty(x)), 'a vector');
end

function mustBeRow(x)
  must__(isrow(x), 'a row');
end

function mustBeColumn(x)
  must__(iscolumn(x), 'a column');
end

function mustBeMatrix(x)
  must__(ndims(x) == 2, 'a matrix');
end

function mustBeScalarOrEmpty(x)
  must__(numel(x) <= 1 || is_dq_string(x), 'a scalar, or empty');
end

function mustBeFloat(x)
  must__(isfloat(x), 'a floating-point array');
end

function mustBeText(x)
  must__(ischar(x) || iscellstr(x), 'text');
end

function mustBeTextScalar(x)
  must__(ischar(x) && rows(x) <= 1, 'one piece of text');
end

function mustBeA(x, classes)
  must__(any(cellfun(@(name) isa(x, name), cellstr(classes))) || is_dq_string(x), 'of another class');
end

function mustBeMember(x, members)
  % Octave has joined the strings of ["a", "b"] into one.
  if ischar(x) && is_dq_string(members)
    must__(~isempty(strfind(members, x)), 'one of those listed');
  else
    must__(ismember(x, members), 'one of those listed');
  end
end

function mustBeInRange(x, lower, upper, varargin)
  excludes = @(side) any(ismember({'exclusive', ['exclude-' side]}, varargin));
  is_above = x > lower | (x == lower & ~excludes('lower'));
  is_below = x < upper | (x == upper & ~excludes('upper'));
  must__(is_above & is_below, 'in its range');
end
