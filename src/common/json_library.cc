// The compiled part of Boost.JSON, once for every program that uses it.

#include <boost/json/src.hpp>
